# entdef_generate(TARGET target SCHEMAS file... [NAME name] [CLIENT] [IMPORT_DIRS dir...])
#
# Compiles a schema into the target, and gives the target and its users the header and the runtime.
function(entdef_generate)
  cmake_parse_arguments(PARSE_ARGV 0 arg "CLIENT" "TARGET;NAME" "SCHEMAS;IMPORT_DIRS")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_TARGET OR NOT DEFINED arg_SCHEMAS)
    message(FATAL_ERROR "usage: entdef_generate(TARGET target SCHEMAS file... "
      "[NAME name] [CLIENT] [IMPORT_DIRS dir...])")
  elseif(NOT TARGET ${arg_TARGET})
    message(FATAL_ERROR "entdef_generate: there is no target '${arg_TARGET}' yet")
  elseif(NOT "C" IN_LIST languages)
    message(FATAL_ERROR "entdef_generate: the generated code is C; add C to project()'s languages")
  elseif(NOT TARGET entdef::compiler)
    message(FATAL_ERROR "entdef_generate: no entdef that runs on this machine was found; "
      "put one on the PATH, or set ENTDEF_EXECUTABLE")
  endif()
  if(NOT DEFINED arg_NAME)
    list(GET arg_SCHEMAS 0 first)
    cmake_path(GET first STEM LAST_ONLY arg_NAME)
  endif()

  set(schemas "")
  foreach(schema IN LISTS arg_SCHEMAS)
    cmake_path(ABSOLUTE_PATH schema NORMALIZE)
    list(APPEND schemas "${schema}")
  endforeach()
  set(options "")
  foreach(directory IN LISTS arg_IMPORT_DIRS)
    cmake_path(ABSOLUTE_PATH directory NORMALIZE)
    list(APPEND options -I "${directory}")
  endforeach()
  if(arg_CLIENT)
    list(APPEND options --client)
  endif()

  string(MAKE_C_IDENTIFIER "${arg_NAME}" step)
  set(step ${arg_TARGET}-entdef-${step})
  # These generators add each depfile to a record of the earlier ones, where a deleted import would
  # stay, and be out of date for ever.
  set(forget "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f CMakeFiles/${step}.dir/compiler_depend.internal)
  endif()

  # Each target has a directory, so that a server and its client can be made from one schema.
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/entdef/${arg_TARGET}")
  set(stem "${directory}/${arg_NAME}")
  add_custom_command(
    OUTPUT "${stem}.stamp"
    BYPRODUCTS "${stem}.h" "${stem}.c"
    COMMAND entdef::compiler gen ${schemas} -o "${directory}" --name "${arg_NAME}" ${options}
      --depfile "${stem}.d" --stamp "${stem}.stamp"
    ${forget}
    DEPENDS ${schemas} entdef::compiler
    DEPFILE "${stem}.d"
    COMMENT "Generating ${arg_NAME}.h and ${arg_NAME}.c for ${arg_TARGET}"
    VERBATIM)
  add_custom_target(${step} DEPENDS "${stem}.stamp")
  add_dependencies(${arg_TARGET} ${step})

  set_source_files_properties("${stem}.h" "${stem}.c" TARGET_DIRECTORY ${arg_TARGET}
    PROPERTIES GENERATED TRUE)
  target_sources(${arg_TARGET} PRIVATE "${stem}.h" "${stem}.c")
  target_include_directories(${arg_TARGET} PUBLIC "$<BUILD_INTERFACE:${directory}>")
  target_compile_features(${arg_TARGET} PRIVATE c_std_11)
  # Not target_link_libraries, which would bind the caller to one of its two signatures.
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_LIBRARIES entdef::entdef)
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES entdef::entdef)
endfunction()
