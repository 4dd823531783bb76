# Under PQ_SANITIZE, all that follows has assertions, ASan and UBSan.

if(PQ_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  # Firmware and JITs link the runtime with no sanitizer's library.
  target_compile_options(PQRuntime PRIVATE
    -fsanitize=undefined -fsanitize-trap=undefined)
endif()
