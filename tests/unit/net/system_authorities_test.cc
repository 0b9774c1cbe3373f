#include "net/system_authorities.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

TEST(SystemAuthorities, AChosenFolderIsNotWidenedByTheBundle) {
  const SystemAuthorities found = CompleteAuthorities({.folder = "/company/authorities"});
  EXPECT_EQ(found.folder, "/company/authorities");
  EXPECT_EQ(found.file, "");
}

TEST(SystemAuthorities, AChosenFileReplacesTheBundle) {
  EXPECT_EQ(CompleteAuthorities({.file = "/company/ca.pem"}).file, "/company/ca.pem");
}

}  // namespace
}  // namespace runlens
