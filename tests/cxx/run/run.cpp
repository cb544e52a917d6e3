#include "run/memory.h"
#include "run/pool.h"
#include "run/scratch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

using namespace offloadkit;

namespace {

class InFolder : public testing::Test {
protected:
  void write(const std::string &name, const std::string &text) {
    ASSERT_FALSE(llvm::sys::fs::create_directories(llvm::sys::path::parent_path(root + name)));
    ASSERT_TRUE(replace_file(root + name, text));
  }
  std::shared_ptr<Scratch> scratch =
      llvm::cantFail(Scratch::create(Environment::of_this_process()));
  std::string root = scratch->path();
  Interrupt interrupt;
};

TEST_F(InFolder, MemoryIsTheLeastThatAnyGroupHasLeft) {
  write("/proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   100 kB\n");
  EXPECT_EQ(available_memory(root), 102400U);
  write("/proc/self/cgroup", "0::/outer/inner\n");
  write("/sys/fs/cgroup/outer/inner/memory.max", "max\n");
  write("/sys/fs/cgroup/outer/memory.max", "5000\n");
  write("/sys/fs/cgroup/outer/memory.current", "4000\n");
  write("/sys/fs/cgroup/outer/memory.stat", "anon 1\ninactive_file 500\nactive_file 200\n");
  EXPECT_EQ(available_memory(root), 1700U);
}

TEST_F(InFolder, MemoryFollowsTheFirstVersionOfGroupsToo) {
  write("/proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  write("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
  write("/sys/fs/cgroup/memory/job/memory.usage_in_bytes", "1000\n");
  EXPECT_EQ(available_memory(root), 4000U);
}

Pool::Claim claim(uint64_t bytes) {
  return [bytes](uint64_t) { return bytes; };
}

TEST_F(InFolder, APlaceGrowsOnlyIntoFreeMemory) {
  Pool one(root + "/pool", {4, 100}, interrupt), other(root + "/pool", {4, 100}, interrupt);
  auto place = one.acquire(0, claim(30));
  auto neighbour = other.acquire(0, claim(60));
  EXPECT_TRUE(place && place->resize(claim(40)));
  EXPECT_FALSE(place && place->resize(claim(41)));
  neighbour.reset();
  EXPECT_TRUE(place && place->resize(claim(500)));
}

TEST_F(InFolder, TheHighestPriorityIsServedFirst) {
  Pool pool(root + "/pool", {4, 100}, interrupt);
  auto blocker = pool.acquire(0, claim(100));
  std::vector<int> order;
  std::vector<std::future<void>> waiters;
  for (const int priority : {1, 2, 3}) {
    const auto asked = std::make_shared<std::atomic<bool>>(false);
    waiters.push_back(std::async(std::launch::async, [&, priority, asked] {
      const auto place =
          pool.acquire(priority, [&](uint64_t budget) { return *asked = true, budget; });
      order.push_back(priority);
    }));
    while (!*asked)
      std::this_thread::yield();
  }
  blocker.reset();
  waiters.clear();
  EXPECT_EQ(order, std::vector({3, 2, 1}));
}

TEST_F(InFolder, AnInterruptEndsTheWait) {
  Pool pool(root + "/pool", {1}, interrupt);
  const auto place = pool.acquire(0, claim(1));
  auto waiter =
      std::async(std::launch::async, [&] { return pool.acquire(0, claim(1)).has_value(); });
  interrupt.request();
  EXPECT_FALSE(waiter.get());
}

TEST_F(InFolder, AScratchFolderLastsAsLongAsThoseInIt) {
  const auto inner = llvm::cantFail(scratch->nested());
  scratch.reset();
  const auto another = llvm::cantFail(Scratch::create(Environment::of_this_process()));
  EXPECT_TRUE(llvm::sys::fs::exists(inner->path()));
}

} // namespace
