add_subdirectory(posit-opt)
