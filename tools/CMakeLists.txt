add_subdirectory(check-posit)
add_subdirectory(posit-opt)
