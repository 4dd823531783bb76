find_file(PQ_CHART_JS chart.min.js NO_DEFAULT_PATH DOC "Chart.js 3"
  PATHS /usr/share/javascript/chart.js ${PROJECT_SOURCE_DIR}/node_modules/chart.js/dist)

set(page_files
  page.html build.html sweep.html page.css Chart.js.LICENSE
  accuracy.js build.js charts.js memory.js sweep.js tables.js tensors.js text.js)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/Page/)
if(PQ_CHART_JS)
  list(APPEND page_files ${PQ_CHART_JS})
else()
  message(WARNING "Reports will have no charts; for them, run: npm install chart.js@3")
endif()

add_custom_command(
  OUTPUT PageFiles.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=PageFiles.cpp "-DFILES=${page_files}"
          -DHEADER=report/Html/PageFiles.h -DFUNCTION=pq::getPageFile
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

pq_add_library(PQHtml
  Magnitudes.cpp
  Page.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/PageFiles.cpp
  LINK PQReport)
