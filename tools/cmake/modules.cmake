# Loading all our libraries takes longer than reading a small folder, so the programs load these when they first call
# them. Each becomes a module, and so does each C++ file, which needs its libraries' data as well as their functions.
set(late_libraries archive argon2 bfio bz2 crypto curl deflate freetype gmime-3.0 gobject-2.0 gomp gsf-1 heif hiredis
    icui18n icuuc isal jpeg lept leptonica lz4 lzma magic mdb microhttpd openjp2 pff png16 snappy sqlite3 ssl tesseract
    tiff uchardet xml2 z zstd)

# Elsewhere the programs link their libraries as the tests do.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
enable_language(ASM)
set(lists ${PROJECT_BINARY_DIR}/generated/modules)

function(ds_add_module name file)
  add_library(module_${name} MODULE)
  ds_assemble(module_${name} addresses.S ${name})
  set_target_properties(module_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY modules
                                                  LINKER_LANGUAGE CXX)
  install(TARGETS module_${name} DESTINATION libexec/docsieve/modules)
  set(modules ${modules} ${name} PARENT_SCOPE)
  set(module_files ${module_files} ${name}=${file} PARENT_SCOPE)
endfunction()

function(ds_assemble target source list)
  set(wrapper ${lists}/${list}.S)
  file(CONFIGURE OUTPUT ${wrapper} CONTENT
       "#define FUNCTIONS \"modules/${list}.inc\"\n#include \"${PROJECT_SOURCE_DIR}/engine/modules/${source}\"\n")
  set_source_files_properties(${wrapper} PROPERTIES OBJECT_DEPENDS ${lists}/${list}.inc)
  target_sources(${target} PRIVATE ${wrapper})
  add_dependencies(${target} function_lists)
endfunction()

set(linked ${LIBRARIES_LIBRARIES} ${plain_libraries} ${HIREDIS_LIBRARIES})
list(TRANSFORM linked REPLACE "^-l" "")
list(REMOVE_DUPLICATES linked)
foreach(name IN LISTS linked)
  if(name IN_LIST late_libraries)
    find_library(LIBRARY_${name} ${name} REQUIRED
                 HINTS ${LIBRARIES_LIBRARY_DIRS} ${HIREDIS_LIBRARY_DIRS} ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
    # A static library goes into the programs.
    if(LIBRARY_${name} MATCHES "\\.so$")
      ds_add_module(${name} ${LIBRARY_${name}})
      # Debian wants libc named, even by a file that calls nothing.
      target_link_libraries(module_${name} PRIVATE ${LIBRARY_${name}} -Wl,--push-state,--no-as-needed,-lc,--pop-state)
    endif()
  endif()
endforeach()

foreach(name IN LISTS shims)
  ds_add_module(${name} $<TARGET_OBJECTS:shim_${name}>)
  target_link_libraries(module_${name} PRIVATE shim_${name})
endforeach()

list(TRANSFORM modules PREPEND ${lists}/ OUTPUT_VARIABLE list_files)
list(TRANSFORM list_files APPEND .inc)
add_custom_command(
  OUTPUT ${lists}/listed BYPRODUCTS ${list_files} ${lists}/all.inc
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/list-functions ${lists} $<TARGET_FILE:docsieve> $<TARGET_FILE:docsieve_cli> --
          ${module_files}
  DEPENDS docsieve docsieve_cli ${CMAKE_CURRENT_LIST_DIR}/list-functions VERBATIM)
add_custom_target(function_lists DEPENDS ${lists}/listed)

# The linker meets the stubs first, and so finds no use for the libraries.
add_library(stubs OBJECT)
ds_assemble(stubs stubs.S all)
list(TRANSFORM modules PREPEND module_)
foreach(program ds ds-store ds-worker)
  target_link_libraries(${program} PRIVATE stubs)
  add_dependencies(${program} ${modules})
endforeach()
# The C++ files call back, and we replace some of libpff's functions.
set_target_properties(ds-worker PROPERTIES ENABLE_EXPORTS ON)
