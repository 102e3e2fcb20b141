#include "base/secrets.hpp"

#include <gtest/gtest.h>

namespace rankscope {
namespace {

TEST(Secrets, ValuesOfSettingsAndSecretOptionsAreLeftOut) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"mpirun -x API_KEY=s3 -x HOME -n 2 ./app", "mpirun -x API_KEY=... -x HOME -n 2 ./app"},
      {"mpirun -x lower=s3 ./app", "mpirun -x lower=... ./app"},
      {"mpirun -x 'AB=s3 s3' ./app", "mpirun -x AB=... ./app"},
      {"mpirun --mca mca_base_env_list 'a=s3;b=s3' ./app", "mpirun --mca mca_base_env_list a=... ./app"},
      {"mpirun --mca cloud_token s3 ./app", "mpirun --mca cloud_token ... ./app"},
      {"mpiexec -genv a s3 -env b s3 -genv c=s3 ./app", "mpiexec -genv a ... -env b ... -genv c=... ./app"},
      {"srun --export=ALL,a=s3,b=s3 ./app", "srun --export=ALL,a=... ./app"},
      {"srun --export a=s3 ./app", "srun --export a=... ./app"},
      {"mpirun_rsh -np 2 h1 h2 SITE=s3 ./app", "mpirun_rsh -np 2 h1 h2 SITE=... ./app"},
      {"/usr/bin/env -u X a=s3 b=s3 ./app n=5", "/usr/bin/env -u X a=... b=... ./app n=5"},
      {"./app --password s3 --db-passwd=s3 -apikey -s3 --authToken s3",
       "./app --password ... --db-passwd=... -apikey ... --authToken ..."},
      {"./app '--password=s3 s3' 'secret=s3 s3'", "./app --password=... secret=..."},
      {"./app db://me:s3@host/x 'https://host/x?n=1&token=s3'",
       "./app db://...@host/x 'https://host/x?n=1&token=...'"},
      {"sh -c 'a=s3 ./app --token \"s3 s3\"; export b=s3\nc=s3 ./app'",
       "sh -c 'a=... ./app --token ...; export b=...\nc=... ./app'"},
      {"sbatch --wrap='mpirun -x a=s3 ./app'", "sbatch '--wrap=mpirun -x a=... ./app'"},
      {"sbatch --wrap 'KEY=s3 ./app --pass s3'", "sbatch --wrap KEY=..."},
  };
  for (const auto& [typed, kept] : cases) {
    EXPECT_EQ(line_without_secrets(typed), kept);
    EXPECT_EQ(line_without_secrets(kept), kept);
  }
}

TEST(Secrets, OtherWordsStayAsTheyAre) {
  for (const char* line :
       {"mpirun -n 4 --mca btl self,vader ./app -x 100 N=100 steps=5 --size=3 --passes 2 --keyframes 3",
        "./app --no-auth --steps 5 'a b' https://host/x", "lmp -var x 2 -in in.lj", "sh -c 'echo \"unclosed",
        ""})
    EXPECT_EQ(line_without_secrets(line), line);
}

TEST(Secrets, ACommandIsTreatedAsItsLineIs) {
  const std::vector<std::string> kept = {"sh", "-c", "./app --password ... > out"};
  EXPECT_EQ(without_secrets({"sh", "-c", "./app --password 's 3' > out"}), kept);
}

}  // namespace
}  // namespace rankscope
