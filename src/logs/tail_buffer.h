#pragma once

#include <cstddef>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "logs/store.h"

namespace runlens {

// Keeps the end of what it is given, within the bounds of a TailRequest.
class TailBuffer {
 public:
  explicit TailBuffer(const TailRequest& request)
      : max_lines_(request.max_lines), max_bytes_(request.max_bytes), cuts_first_line_(request.cuts_first_line) {}

  void Add(Time time, std::string_view text) {
    if (text.size() > max_bytes_) text.remove_prefix(text.size() - max_bytes_);
    lines_.push_back({time, std::string(text)});
    for (bytes_ += text.size(); lines_.size() > max_lines_ || bytes_ > max_bytes_; lines_.pop_front()) {
      std::string& first = lines_.front().text;
      if (cuts_first_line_ && lines_.size() <= max_lines_ && bytes_ - first.size() < max_bytes_) {
        first.erase(0, std::exchange(bytes_, max_bytes_) - max_bytes_);
        break;
      }
      bytes_ -= first.size();
    }
  }

  std::vector<TailLine> Take() { return {std::move_iterator(lines_.begin()), std::move_iterator(lines_.end())}; }

 private:
  std::size_t max_lines_;
  std::size_t max_bytes_;
  bool cuts_first_line_;
  std::size_t bytes_ = 0;
  std::deque<TailLine> lines_;
};

}  // namespace runlens
