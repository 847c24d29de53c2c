/* Replaces a library's function in a program that was started with LD_PRELOAD. */
#pragma once

#include <dlfcn.h>

/* Starts the definition of a replacement, which reaches the original as NEXT(name). The symbol is named outright,
 * since the C library's headers rename some. */
#define INTERPOSE(result, name, ...)                      \
    result interposed_##name(__VA_ARGS__) __asm__(#name); \
    result interposed_##name(__VA_ARGS__)

#define NEXT(name)                                                \
    ({                                                            \
        static _Thread_local __typeof__(interposed_##name) *next; \
        next ? next : (next = dlsym(RTLD_NEXT, #name));           \
    })
