# Fails if a source under ROOT includes a header of a folder, or of a room within
# its own folder, that it may not use. docs/architecture.md gives each one's job.

cmake_minimum_required(VERSION 3.25)

set(runtime_uses)
set(support_uses)
set(dialect_uses runtime)
set(importer_uses dialect runtime support)
set(quantizer_uses dialect runtime support)
set(codegen_uses dialect runtime support)
set(data_uses importer ${importer_uses})
set(exporter_uses data quantizer ${data_uses})
set(execution_uses codegen ${codegen_uses})
set(eval_uses data execution quantizer ${data_uses} ${execution_uses})
set(report_uses eval ${eval_uses})
set(driver_uses exporter report ${report_uses})
set(tools_uses driver ${driver_uses})
set(python_uses driver ${driver_uses})
set(folders python tools ${python_uses})
list(REMOVE_DUPLICATES folders)

# A room may use those before it. "." is the files at the top of the folder.
set(dialect_rooms Posit/IR Posit/Codecs Posit/Transforms NN/IR NN/Transforms)

set(importer_rooms . Onnx Fold Convert Ops Graph)

set(quantizer_rooms Plan Analysis Apply Numerics Measure Fit Choose .)

set(codegen_rooms Target IR Reals Loops Elements Contraction Kernels . Program
  Lowering Source Object Library)

set(data_rooms . Arrays Text Labels Numpy Table Images Open)

set(execution_rooms Host Emulator)

set(report_rooms . Html)

set(driver_rooms Options Folder Model Planning Session Compare Workers Commands)

# Sets RANK to the place among ROOMS of the one that holds PATH, or to -1.
function(find_room rooms path)
  get_filename_component(room ${path} DIRECTORY)
  if(NOT room)
    set(room .)
  endif()
  while(room AND NOT room IN_LIST rooms)
    get_filename_component(room ${room} DIRECTORY)
  endwhile()
  list(FIND rooms "${room}" rank)
  return(PROPAGATE rank)
endfunction()

function(check_rooms folder source)
  set(rooms ${${folder}_rooms})
  find_room("${rooms}" ${source})
  set(own ${rank})
  if(own EQUAL -1)
    message(SEND_ERROR "${folder}/${source} is in none of the rooms: ${rooms}")
  endif()
  file(STRINGS ${ROOT}/${folder}/${source} lines REGEX "^#? *include *\"${folder}/")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "\"${folder}/([^\"]*)" header "${line}")
    find_room("${rooms}" ${CMAKE_MATCH_1})
    if(rank GREATER own)
      message(SEND_ERROR "${folder}/${source} breaks the order of the rooms: ${line}")
    endif()
  endforeach()
endfunction()

foreach(folder IN LISTS folders)
  set(forbidden tests ${folders})
  list(REMOVE_ITEM forbidden ${folder} ${${folder}_uses})
  # The runtime's public headers are included as posit/NAME.
  list(TRANSFORM forbidden REPLACE runtime "runtime|posit")
  list(JOIN forbidden | names)
  set(top ${ROOT}/${folder})
  file(GLOB_RECURSE sources RELATIVE ${top} ${top}/*.[ch] ${top}/*.cpp ${top}/*.td)
  foreach(source IN LISTS sources)
    file(STRINGS ${top}/${source} lines REGEX "^#? *include *[\"<](${names}|\\.\\.)/")
    foreach(line IN LISTS lines)
      message(SEND_ERROR "${folder}/${source} breaks the order of the folders: ${line}")
    endforeach()
    if(${folder}_rooms)
      check_rooms(${folder} ${source})
    endif()
  endforeach()
endforeach()
