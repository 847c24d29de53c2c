# Each tests/**/test_NAME.c is a cmocka program, and each tests/fuzz/fuzz_NAME.c a libFuzzer target. Other C files
# under tests/ are helpers that any of them may call.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/test_*.c)
file(GLOB_RECURSE fuzz_sources CONFIGURE_DEPENDS tests/fuzz_*.c)
file(GLOB_RECURSE helper_sources CONFIGURE_DEPENDS tests/*.c)
list(FILTER helper_sources EXCLUDE REGEX "/(test_|fuzz_|preload/)[^/]*$")

add_library(test_helpers STATIC ${helper_sources})
target_link_libraries(test_helpers PUBLIC docsieve PkgConfig::CMOCKA)

foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_helpers)
  if(source MATCHES "/tests/cli/")
    target_link_libraries(${name} PRIVATE docsieve_cli)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()

foreach(source IN LISTS fuzz_sources)
  get_filename_component(name ${source} NAME_WE)
  if(DS_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Still compiled, so that a target cannot rot between campaigns.
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE test_helpers)
  if(source MATCHES "/tests/cli/")
    target_link_libraries(${name} PRIVATE docsieve_cli)
  endif()
endforeach()

# Each tests/e2e/preload/NAME.c becomes preload/NAME.so, which end-to-end tests load into the real programs.
file(GLOB preload_sources CONFIGURE_DEPENDS tests/e2e/preload/*.c)
add_custom_target(preloads)
foreach(source IN LISTS preload_sources)
  get_filename_component(name ${source} NAME_WE)
  add_library(preload_${name} MODULE ${source})
  set_target_properties(preload_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY preload)
  target_include_directories(preload_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  add_dependencies(preloads preload_${name})
endforeach()
