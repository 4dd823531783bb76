add_subdirectory(Posit)
add_subdirectory(NN)
