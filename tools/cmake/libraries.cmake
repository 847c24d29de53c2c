# Links what the dependencies.txt files name. A line there is a Debian package, then optionally a pkg-config module
# or a -l flag. tools/setup installs the packages from the same lines.
find_package(PkgConfig REQUIRED)
file(GLOB_RECURSE dependency_files CONFIGURE_DEPENDS engine/dependencies.txt store/dependencies.txt
     stages/dependencies.txt cli/dependencies.txt)
foreach(dependency_file IN LISTS dependency_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${dependency_file})
  file(STRINGS ${dependency_file} lines REGEX "^[a-z0-9][^ ]* +[^ #]+")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^ ]+ +([^ #]+).*" "\\1" library "${line}")
    if(library MATCHES "^-l")
      list(APPEND plain_libraries ${library})
    else()
      list(APPEND pkg_modules ${library})
    endif()
  endforeach()
endforeach()
list(REMOVE_DUPLICATES pkg_modules)

# msgpack-c renamed its module in version 6.
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
pkg_check_modules(LIBRARIES REQUIRED QUIET IMPORTED_TARGET ${pkg_modules})
add_library(libraries INTERFACE)
target_link_libraries(libraries INTERFACE PkgConfig::LIBRARIES PkgConfig::MSGPACK ${plain_libraries} m pthread)
