add_subdirectory(Library)
