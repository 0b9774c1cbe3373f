# Run by embed_folder: writes SOURCE, which defines FUNCTION to return the files under FOLDER.
# The assembler reads the files itself, which costs no compile time. Their digests are in the source, so that no
# compiler cache can mistake one version for another.
file(GLOB_RECURSE paths RELATIVE "${FOLDER}" "${FOLDER}/*")
if(NOT paths)
  message(FATAL_ERROR "${FOLDER} has no files to embed")
endif()
list(SORT paths)

set(offset 0)
foreach(path IN LISTS paths)
  file(SIZE "${FOLDER}/${path}" size)
  file(SHA1 "${FOLDER}/${path}" digest)
  string(APPEND includes "    \".incbin \\\"${FOLDER}/${path}\\\" /* ${digest} */\\n\"\n")
  string(APPEND rows "      {\"${path}\", {k${FUNCTION}Bytes + ${offset}, ${size}}},\n")
  math(EXPR offset "${offset} + ${size}")
endforeach()

file(WRITE "${SOURCE}" "#include \"base/io/embedded.h\"

asm(\".pushsection .rodata\\n\"
    \".globl k${FUNCTION}Bytes\\n.hidden k${FUNCTION}Bytes\\nk${FUNCTION}Bytes:\\n\"
${includes}    \".byte 0\\n.popsection\\n\");
extern \"C\" const char k${FUNCTION}Bytes[${offset} + 1];

namespace runlens {

EmbeddedFolder ${FUNCTION}() {
  static constexpr EmbeddedFile kFiles[] = {
${rows}  };
  return EmbeddedFolder(kFiles);
}

}  // namespace runlens
")
