# Joins the report's page into one C++ string literal, page_text.inc, so that the program needs no file beside it.
block()
  set(folder "${CMAKE_CURRENT_LIST_DIR}")
  function(read_joined result)
    list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    set(joined "")
    foreach(file IN LISTS files)
      file(READ "${file}" text)
      string(APPEND joined "${text}")
    endforeach()
    set(${result} "${joined}" PARENT_SCOPE)
  endfunction()

  read_joined(page page.html)
  read_joined(styles theme.css layout.css charts.css)
  # The scripts share one scope, and each uses only those before it.
  read_joined(scripts format.js elements.js model.js gaps.js axes.js marks.js charts.js winners.js pointer.js tables.js
              picker.js legend.js runs.js main.js)
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT page_text.inc CONTENT "R\"page(@page@)page\"" @ONLY)
endblock()
