#include <stdint.h>

#include "stages/extract/formats/families.h"
#include "tests/support/libgsf_leaks.h"
#include "tests/support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libpff loses a few bytes on a corrupt table. The other tests see whether we free what it gives us. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpff.so";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const DsFormat *const *format = ds_outlook_formats; *format; format++)
        exercise_format(*format, data, size);
    return 0;
}
