#include "net/server/worker_pool.h"

#include <algorithm>
#include <utility>

namespace runlens {

void WorkerPool::Submit(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (threads_.size() < std::min(busy_ + tasks_.size(), most_threads_)) threads_.emplace_back([this] { Work(); });
  }
  changed_.notify_one();
}

void WorkerPool::Finish() {
  {
    const std::scoped_lock lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return finishing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    ++busy_;
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    --busy_;
  }
}

}  // namespace runlens
