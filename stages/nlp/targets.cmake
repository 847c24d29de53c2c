# The adapters run from source, beside the program.
file(GLOB nlp_adapters CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/adapters/*.*)
foreach(adapter IN LISTS nlp_adapters)
  get_filename_component(name ${adapter} NAME)
  configure_file(${adapter} nlp/${name} COPYONLY)
endforeach()
list(FILTER nlp_adapters EXCLUDE REGEX "\\.sh$")
install(FILES ${nlp_adapters} DESTINATION libexec/docsieve/nlp)
install(PROGRAMS ${CMAKE_CURRENT_LIST_DIR}/adapters/fetch.sh DESTINATION libexec/docsieve/nlp)
