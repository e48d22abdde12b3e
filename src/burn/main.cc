#include "burn/commands.h"
#include "burn/load/serve.h"
#include "io/guarded.h"

int main(int argc, char** argv) {
  return farrier::io::guarded(
      [](int count, char** words) {
        farrier::burn::serveIfWorker({words, static_cast<std::size_t>(count)});
        return farrier::burn::runProgram(count, words);
      },
      argc, argv);
}
