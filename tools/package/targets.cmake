# `cmake --install`, and the Debian package that `cpack` makes.
install(TARGETS ds ds-store DESTINATION bin)
install(TARGETS ds-worker DESTINATION libexec/docsieve)
file(GLOB top_documents CONFIGURE_DEPENDS *.md)
install(FILES ${top_documents} DESTINATION share/doc/docsieve)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION share/doc/docsieve)
install(DIRECTORY docs DESTINATION share/doc/docsieve)

foreach(program ds ds-store)
  install(CODE "
    set(generated \"${PROJECT_BINARY_DIR}/generated/${program}\")
    foreach(kind man bash zsh)
      execute_process(COMMAND \"$<TARGET_FILE:${program}>\" --generate \${kind} OUTPUT_FILE \"\${generated}.\${kind}\"
                      COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
    execute_process(COMMAND gzip -9nf \"\${generated}.man\" COMMAND_ERROR_IS_FATAL ANY)")
  set(generated ${PROJECT_BINARY_DIR}/generated/${program})
  install(FILES ${generated}.man.gz DESTINATION share/man/man1 RENAME ${program}.1.gz)
  install(FILES ${generated}.bash DESTINATION share/bash-completion/completions RENAME ${program})
  # Debian's zsh looks in the first for packages, and in the second under /usr/local.
  install(FILES ${generated}.zsh DESTINATION share/zsh/vendor-completions RENAME _${program})
  install(FILES ${generated}.zsh DESTINATION share/zsh/site-functions RENAME _${program})
endforeach()

set(CPACK_PACKAGE_CONTACT "The Docsieve project")

# Debian wants a changelog in a form of its own (deb-changelog(5)).
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
set(changelog ${PROJECT_BINARY_DIR}/generated/changelog)
file(WRITE ${changelog} "${PROJECT_NAME} (${PROJECT_VERSION}) unstable; urgency=medium

  * See CHANGELOG.md.

 -- ${CPACK_PACKAGE_CONTACT} <>  ${now}
")
execute_process(COMMAND gzip -9nf ${changelog} COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${changelog}.gz DESTINATION share/doc/docsieve)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "turn a folder of documents into a searchable index")
set(CPACK_PACKAGE_DESCRIPTION "Reads mail, archives, PDFs, Office files and scans, survives any interruption,
and accounts for every item. It needs no server and no network.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION text)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "default-jre-headless, maven")

# A line of a dependencies.txt that names no library is data or a program, which dpkg-shlibdeps cannot find.
foreach(dependency_file IN LISTS dependency_files)
  file(STRINGS ${dependency_file} packages REGEX "^[a-z0-9][^ ]* *(#.*)?$")
  list(APPEND runtime_packages ${packages})
endforeach()
list(TRANSFORM runtime_packages REPLACE " *#.*" "")
list(FILTER runtime_packages EXCLUDE REGEX "-dev$")
list(REMOVE_DUPLICATES runtime_packages)
# Workers cannot load the 7z.so of the first Debian 12 releases.
list(TRANSFORM runtime_packages REPLACE "^p7zip-full$" "p7zip-full (>= 16.02+really23)")
list(JOIN runtime_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
include(CPack)
