# Writes OUTPUT, a C++ file that defines the FUNCTION of HEADER, which gives the
# bytes of each of the list FILES by its name.

set(text "#include \"${HEADER}\"\n\n")
string(APPEND text "std::string_view ${FUNCTION}(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "  if (name == \"${name}\")\n    return {\"${bytes}\", ${size}};\n")
endforeach()
file(WRITE ${OUTPUT} "${text}  return {};\n}\n")
