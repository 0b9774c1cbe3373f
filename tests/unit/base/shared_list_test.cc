#include "base/shared_list.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace runlens {
namespace {

TEST(SharedList, BehavesLikeAVectorWhoeverSharesItsItems) {
  std::array<SharedList<std::string>, 3> lists;
  std::array<std::vector<std::string>, 3> models;
  std::mt19937 random(1);
  for (int step = 0; step < 5000; ++step) {
    const std::size_t to = random() % 3;
    const std::size_t from = random() % 3;
    const std::string item(20 + (random() % 4), 'x');
    const auto is_item = [&](const std::string& other) { return other == item; };
    const std::size_t action = random() % 10;
    if (action < 3) {
      lists.at(to) = lists.at(from);
      models.at(to) = models.at(from);
    } else if (action == 3) {
      lists.at(to).EraseIf(is_item);
      std::erase_if(models.at(to), is_item);
    } else if (action == 4 && !models.at(to).empty()) {
      lists.at(to).Edit().front() = models.at(to).front() = item;
    } else if (action == 5 && step % 8 == 0) {
      lists.at(to).clear();
      models.at(to).clear();
    } else if (action == 6 && to != from) {
      lists.at(to) = lists.at(from).TakeItems();
      lists.at(from).clear();
      models.at(to) = std::exchange(models.at(from), {});
    } else {
      lists.at(to).push_back(item);
      models.at(to).push_back(item);
    }
    for (std::size_t i = 0; i < lists.size(); ++i) {
      ASSERT_EQ(std::vector(lists.at(i).begin(), lists.at(i).end()), models.at(i)) << "step " << step;
    }
  }
}

TEST(SharedList, CopiesShareOnlyWhatNobodyIsChanging) {
  SharedList<int> draft;
  int& item = draft.emplace_back();
  const SharedList<int> kept = draft;
  item = 7;
  EXPECT_EQ(kept.front(), 0);
  EXPECT_EQ(SharedList<int>(kept).begin(), kept.begin());
}

}  // namespace
}  // namespace runlens
