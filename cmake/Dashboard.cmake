# Bundles web/ and compiles the result into `target`, as `EmbeddedFolder runlens::DashboardFolder()`.
function(embed_dashboard target)
  set(web "${PROJECT_SOURCE_DIR}/web")
  set(bundle "${PROJECT_BINARY_DIR}/dashboard")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${web}/src/*")
  add_custom_command(
    OUTPUT "${bundle}/index.html"
    COMMAND "${PROJECT_SOURCE_DIR}/scripts/npm-install" web
    COMMAND node "${web}/build.js" "${bundle}"
    DEPENDS ${sources} "${web}/index.html" "${web}/build.js" "${web}/package-lock.json" "${web}/tsconfig.json"
    COMMENT "Bundling the dashboard"
    VERBATIM)
  embed_folder(${target} DashboardFolder "${bundle}" DEPENDS "${bundle}/index.html")
endfunction()
