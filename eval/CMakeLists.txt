add_subdirectory(Data)
