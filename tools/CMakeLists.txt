add_subdirectory(check-posit)
add_subdirectory(posit-import)
add_subdirectory(posit-opt)
add_subdirectory(posit-quantize)
