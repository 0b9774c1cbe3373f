#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/decode/object_decoder.h"
#include "sources/files/attachments.h"
#include "sources/files/documents.h"
#include "sources/files/dump_extent.h"
#include "sources/files/dump_logs.h"
#include "sources/files/export_extent.h"
#include "sources/files/recording.h"

namespace runlens {

struct FileContents {
  std::string name;  // For messages.
  std::vector<RecordedObject> objects;
  std::vector<RecordedObject> strangers;  // Of unknown kinds.
  std::set<const ResourceType*> types;
  std::set<std::string> unknown_kinds;
  std::map<std::string, std::vector<std::string>> skipped;  // Odd objects, by resource.
  std::vector<std::string> gaps;
  ExportExtent extent;
  std::vector<TypedList> typed_lists;
  DumpLogs logs;
  bool ends_among_logs = false;
};

// Decodes the objects of one file after another. The limits count for all of them together.
class FileReader {
 public:
  enum class Keep : bool { kObjects, kObjectsAndJson };

  explicit FileReader(Keep keep) : keep_(keep) {}

  // `text` is UTF-8. Errors give the cause alone; see also HoldsNoObjects.
  Result<FileContents> Read(std::string name, std::unique_ptr<ByteStream> text);
  // For a log or a like file that can be read only once.
  Result<FileOpener> KeepInMemory(ByteStream& file) { return keeper_.Keep(file); }

  Time newest_time() const { return decoder_.newest_time(); }

 private:
  class Pass;

  Keep keep_;
  ObjectDecoder decoder_;
  InputMeter meter_;
  FileKeeper keeper_;
};

// Of the objects with one resource, namespace and name. Also sorts them.
void KeepLastOfEach(std::vector<RecordedObject>& objects);

}  // namespace runlens
