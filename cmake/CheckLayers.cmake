# Fails if a source under ROOT includes a header of a folder that it may not use.
# docs/architecture.md gives each folder's job.

set(runtime_uses)
set(support_uses)
set(dialect_uses runtime)
set(importer_uses dialect runtime support)
set(quantizer_uses dialect runtime support)
set(codegen_uses dialect runtime support)
set(eval_uses codegen importer quantizer ${codegen_uses})
set(tools_uses eval ${eval_uses})
set(python_uses tools ${tools_uses})
set(folders python ${python_uses})

foreach(folder IN LISTS folders)
  set(forbidden tests ${folders})
  list(REMOVE_ITEM forbidden ${folder} ${${folder}_uses})
  # The runtime's public headers are included as posit/NAME.
  list(TRANSFORM forbidden REPLACE runtime "runtime|posit")
  list(JOIN forbidden | names)
  file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/${folder}/*.[ch]
    ${ROOT}/${folder}/*.cpp ${ROOT}/${folder}/*.td)
  foreach(source IN LISTS sources)
    file(STRINGS ${ROOT}/${source} lines REGEX "^#? *include *[\"<](${names}|\\.\\.)/")
    foreach(line IN LISTS lines)
      message(SEND_ERROR "${source} breaks the order of the folders: ${line}")
    endforeach()
  endforeach()
endforeach()
