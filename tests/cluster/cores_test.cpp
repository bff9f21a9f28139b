#include "timeline/cores.hpp"

#include <gtest/gtest.h>

#include "support/command.hpp"

namespace gpudoctor::timeline {
namespace {

TEST(CpuQuota, IsTheLowestOfAGroupAndThoseAboveIt) {
  const testing::TemporaryFolder root;
  root.write("pod/cpu.max", "250000 100000\n");
  root.write("pod/app/cpu.max", "max 100000\n");
  root.write("pod/app/step/cpu.max", "800000 100000\n");
  root.write("free/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota("1:name=systemd:/free\n0::/pod/app/step\n", root.path()), 2.5);
  EXPECT_EQ(cpu_quota("0::/\n", root.path() / "pod"), 2.5);
  EXPECT_EQ(cpu_quota("0::/free\n", root.path()), std::nullopt);
  EXPECT_EQ(cpu_quota("3:cpu,cpuacct:/pod\n", root.path()), std::nullopt);
}

}  // namespace
}  // namespace gpudoctor::timeline
