# Writes OUTPUT, a C++ file that defines getDeviceFile for the list FILES.

set(text "#include \"DeviceFiles.h\"\n\n")
string(APPEND text "std::string_view pq::getDeviceFile(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "  if (name == \"${name}\")\n    return {\"${bytes}\", ${size}};\n")
endforeach()
file(WRITE ${OUTPUT} "${text}  return {};\n}\n")
