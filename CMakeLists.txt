cmake_minimum_required(VERSION 3.22)
project(docsieve VERSION 0.1.0 LANGUAGES C CXX)

option(DS_TESTS "Build the tests and the benchmark programs" OFF)
option(DS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DS_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(DS_REDIS "Build the Redis job store when hiredis is installed" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
# Named on the command line, since clang-tidy has another default than the compiler.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 DS_VERSION="${PROJECT_VERSION}")
# The new warnings of another compiler must not keep a user from building.
add_compile_options(-Wall -Wextra $<$<OR:$<BOOL:${DS_TESTS}>,$<BOOL:${DS_FUZZ}>>:-Werror>)
add_compile_options(-Wshadow -Wformat=2 -Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers
                    -fstack-protector-strong "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>")
# Each program and module loads only the libraries that it calls.
add_link_options(LINKER:--as-needed)
add_link_options(LINKER:-z,relro,-z,now)
if(DS_SANITIZE OR DS_FUZZ)
  add_compile_definitions(DS_SANITIZED)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(CMAKE_BUILD_TYPE STREQUAL Release)
  # Some compilers define it themselves.
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
if(DS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS engine/*.c store/*.c stages/*.c)
list(FILTER library_sources EXCLUDE REGEX "/worker_main\\.c$")
add_library(docsieve STATIC ${library_sources})
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
include(tools/cmake/libraries.cmake)
target_link_libraries(docsieve PUBLIC libraries)

# A C++ file is a shim around a library. It is compiled once, for the tests and for its module.
file(GLOB_RECURSE shim_sources CONFIGURE_DEPENDS stages/*.cc)
foreach(source IN LISTS shim_sources)
  get_filename_component(name ${source} NAME_WE)
  list(APPEND shims ${name})
  add_library(shim_${name} OBJECT ${source})
  set_target_properties(shim_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(shim_${name} PUBLIC libraries)
  target_sources(docsieve PRIVATE $<TARGET_OBJECTS:shim_${name}>)
endforeach()

# A folder that builds more than library code says so in its own targets.cmake.
file(GLOB_RECURSE target_files CONFIGURE_DEPENDS store/targets.cmake stages/targets.cmake cli/targets.cmake
     tools/targets.cmake)
foreach(target_file IN LISTS target_files)
  include(${target_file})
endforeach()
include(tools/cmake/modules.cmake)

if(DS_TESTS OR DS_FUZZ)
  enable_testing()
  include(tests/tests.cmake)
endif()
