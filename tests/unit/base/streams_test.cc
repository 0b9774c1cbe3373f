#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <random>

#include "base/io/files.h"
#include "base/io/gzip.h"
#include "base/io/line_reader.h"
#include "base/io/saved_text.h"
#include "support/scratch.h"

namespace runlens {
namespace {

using namespace std::string_literals;

// echo hello | gzip -n
const std::string kHelloGzip =
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xcb\x48\xcd\xc9\xc9\xe7\x02\x00\x20\x30\x3a\x36\x06\x00\x00\x00"s;
// 256 KiB of "x", packed twice.
const std::string kLargeGzip =
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x93\xef\xe6\x60\x00\x01\x26\xe6\xb7\x07\x0d\x19\x81\x8c\x43\x0b"
    "\x6e\x75\xbf\xcf\x65\x5f\xc0\x30\xa2\xc1\x3d\x86\x6d\x0e\x67\x77\x33\x30\xb0\x30\x00\x00\x12\xf8\x26\x1f"
    "\x21\x01\x00\x00"s;

std::string TextOrError(const Result<std::string>& text) { return text ? *text : "error: " + text.error().message; }

std::string Decoded(const std::string& saved, std::size_t piece_bytes) {
  const auto stream = DecodeSavedText(StreamOf(saved, piece_bytes));
  return stream ? TextOrError(ReadAll(**stream, kSmallFileBytes)) : "error: " + stream.error().message;
}

std::ptrdiff_t FilesIn(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST(DecodeSavedText, GivesUtf8WhereverThePiecesEnd) {
  std::string damaged = kHelloGzip;
  damaged[damaged.size() - 6] ^= 1;
  const struct {
    const char* name;
    std::string saved;
    const char* want;
  } cases[] = {
      {"empty", "", ""},
      {"shorter than a mark", "a", "a"},
      {"UTF-8 with a mark", "\xef\xbb\xbf{}", "{}"},
      {"UTF-16LE with a pair", "\xff\xfe{\0\x3d\xd8\x00\xde}\0"s, "{\U0001f600}"},
      {"UTF-16 that is only its mark", "\xff\xfe", ""},
      {"UTF-32", "\xff\xfe\0\0{\0\0\0"s, "{"},
      {"UTF-16BE", "\xfe\xff\0{\0}"s, "{}"},
      {"UTF-16LE without a mark", "{\0}\0"s, "{}"},
      {"half a pair", "\xff\xfe\x3d\xd8}\0"s, "error: the UTF-16 text has half of a character"},
      {"UTF-16 cut short", "\xff\xfe{\0}"s, "error: the UTF-16 text ends in the middle of a character"},
      {"gzip", kHelloGzip, "hello\n"},
      {"gzip that names its file", "\x1f\x8b\x08\x08\0\0\0\0\0\x03hello.txt\0"s + kHelloGzip.substr(10), "hello\n"},
      {"gzip files joined", kHelloGzip + kHelloGzip, "hello\nhello\n"},
      {"gzip cut short", kHelloGzip.substr(0, kHelloGzip.size() - 1), "error: the gzip data is cut short"},
      {"gzip with a wrong checksum", damaged, "error: the gzip data is damaged"},
  };
  for (const auto& c : cases) {
    for (const std::size_t piece_bytes : {1, 2, 3, 1000}) EXPECT_EQ(Decoded(c.saved, piece_bytes), c.want) << c.name;
  }
}

TEST(Gunzip, UnpacksMoreThanItsBufferHolds) {
  const auto stream = Gunzip(Gunzip(StreamOf(kLargeGzip)));
  EXPECT_TRUE(ReadAll(*stream, kSmallFileBytes).value() == std::string(std::size_t{256} << 10U, 'x'));
  EXPECT_EQ(stream->Read().value(), "");
}

TEST(Gunzip, FindsEachEndWithoutTheChecksum) {
  std::mt19937 random(7);
  const auto unpack = [](const std::string& packed, std::size_t piece_bytes) {
    return TextOrError(ReadAll(*Gunzip(StreamOf(packed, piece_bytes), Checksum::kSkip), SIZE_MAX));
  };
  for (int round = 0; round < 300; ++round) {
    // What has all 256 letters does not shrink, and is stored as it is.
    const std::size_t letters = round % 3 == 0 ? 256 : 1 + (random() % 20);
    std::string text(random() % (round % 30 < 2 ? 300'000 : 500), '\0');
    for (char& byte : text) byte = static_cast<char>(random() % letters);
    const std::string packed = Gzip(text) + kHelloGzip + Gzip(text);
    const std::size_t piece_bytes = 1 + (random() % (round % 2 == 0 ? 20 : 100'000));
    EXPECT_TRUE(unpack(packed, piece_bytes) == fmt::format("{0}hello\n{0}", text)) << round;
    EXPECT_EQ(unpack(packed.substr(0, packed.size() - 1 - (random() % 12)), piece_bytes),
              "error: the gzip data is cut short")
        << round;
  }
}

TEST(LineReader, DropsALineThatAnErrorCut) {
  const auto stream = Gunzip(StreamOf(kHelloGzip.substr(0, 14)));
  EXPECT_FALSE(LineReader(*stream, 100).Next());
}

TEST(ReadFile, NamesTheCause) {
  const testing::ScratchFolder folder;
  const std::string file = folder.Write("a", "12345");
  EXPECT_EQ(TextOrError(ReadFile(file, 5)), "12345");
  EXPECT_EQ(TextOrError(ReadFile(file, SIZE_MAX)), "12345");
  EXPECT_EQ(TextOrError(ReadFile(file, 4)), "error: larger than the limit of 4B");
  EXPECT_EQ(TextOrError(ReadFile(file + "b")), "error: no such file or directory");
  EXPECT_EQ(TextOrError(ReadTextFile(folder.path())), "error: is a directory");
  EXPECT_EQ(TextOrError(ReadTextFile(folder.Write("z", kHelloGzip))), "hello\n");
}

TEST(FileWriter, ReplacesAFileOnlyOnCommit) {
  const testing::ScratchFolder folder;
  const std::string path = folder.path() + "/new/file";
  ASSERT_TRUE(WriteFile(path, "old"));
  ASSERT_TRUE(FileWriter::Create(path).value()->Write("abandoned"));
  EXPECT_EQ(TextOrError(ReadFile(path)), "old");
  EXPECT_EQ(FilesIn(folder.path() + "/new"), 1);
  EXPECT_FALSE(WriteFile(path + "/under-a-file", ""));
}

// As after a crash in a container, where the next process has the same id.
TEST(FileWriter, IsNotBlockedByAnUnfinishedDraft) {
  const testing::ScratchFolder folder;
  const std::string path = folder.path() + "/file";
  const auto unfinished = FileWriter::Create(path);
  ASSERT_TRUE(WriteFile(path, "new"));
  EXPECT_EQ(TextOrError(ReadFile(path)), "new");
}

}  // namespace
}  // namespace runlens
