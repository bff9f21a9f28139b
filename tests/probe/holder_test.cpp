#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "fake_machine.hpp"
#include "model/units.hpp"
#include "probe/memory_holder.hpp"
#include "supervisor/descriptor.hpp"

namespace gpudoctor::testing {
namespace {

using probe::MemoryHolder;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(MemoryHolder, LeavesWhatIsAskedUpwardsAndDownwards) {
  const FakeMachine machine;
  MemoryHolder holder(0);
  for (const std::uint64_t wanted : {8 * gib, 600 * mib, 601 * mib + 5, 40 * gib, 0 * mib, gib}) {
    holder.leave_free(wanted);
    EXPECT_GE(holder.free_bytes(), wanted);
    EXPECT_LT(holder.free_bytes(), wanted + 2 * mib);
    EXPECT_EQ(holder.held_bytes() + holder.free_bytes(), 80 * gib - 512 * mib);
  }
}

TEST(MemoryHolder, HoldsNothingWhenLessIsFree) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_TOTAL_MIB", "4096");
  MemoryHolder holder(0);
  holder.leave_free(gib);
  holder.leave_free(8 * gib);
  EXPECT_EQ(holder.held_bytes(), 0);
  EXPECT_EQ(holder.free_bytes(), 4 * gib);

  // Without the holder's context there would be more than was asked for.
  holder.leave_free(4000 * mib);
  EXPECT_EQ(holder.free_bytes(), 4 * gib - 512 * mib);
  holder.leave_free(gib);
  EXPECT_EQ(holder.free_bytes(), gib);
}

TEST(MemoryHolder, SaysWhyItFailed) {
  FakeMachine machine;
  EXPECT_THAT([] { const MemoryHolder holder(3); },
              ThrowsMessage<std::runtime_error>(HasSubstr("CUDA_ERROR_INVALID_DEVICE")));

  machine.set("CUDA_DOUBLE_CRASH_IN", "cuMemAlloc");
  MemoryHolder holder(0);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT([&] { holder.leave_free(gib); },
                ThrowsMessage<std::runtime_error>(HasSubstr("cuMemAlloc on device 0")));
  }

  machine.set("CUDA_DOUBLE_COMPUTE_MODE", "3");
  EXPECT_THAT([] { const MemoryHolder exclusive(0); },
              ThrowsMessage<std::runtime_error>(HasSubstr("compute mode")));
}

TEST(MemoryHolder, IsGoneAfterItsDestructor) {
  const FakeMachine machine;
  const auto pid = static_cast<pid_t>(MemoryHolder(0).pid());
  EXPECT_EQ(getpgid(pid), -1);
}

TEST(MemoryHolder, EndsWhenItsOwnerIsKilled) {
  const FakeMachine machine;
  // The orphan becomes our child, so its end can be waited for.
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  supervisor::Pipe pipe = supervisor::make_pipe();
  const pid_t owner = fork();
  if (owner == 0) {
    MemoryHolder holder(0);
    holder.leave_free(gib);
    supervisor::write_all(pipe.write_end.get(), std::to_string(holder.pid()));
    raise(SIGKILL);
  }
  pipe.write_end.close();
  ASSERT_EQ(waitpid(owner, nullptr, 0), owner);
  std::string text(16, '\0');
  ASSERT_GT(read(pipe.read_end.get(), text.data(), text.size()), 0);
  EXPECT_EQ(waitpid(std::stoi(text), nullptr, 0), std::stoi(text));
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace
}  // namespace gpudoctor::testing
