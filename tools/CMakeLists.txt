add_subdirectory(posit-import)
add_subdirectory(check-posit)
add_subdirectory(posit-opt)

if(TARGET PQCodegen AND TARGET PQNNTransforms)
  add_subdirectory(driver)
  add_subdirectory(posit-quantize)
endif()
