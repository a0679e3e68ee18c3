#pragma once

// One visit to a host through the learner's ssh. tools/on-host.sh is the other end.
//
// The host's standard error goes straight to ours. Its standard output may hold greetings from a
// login or a queue, so what is meant for us stands in marks, which carry a random token.

#include <string>
#include <string_view>

#include "learner/remote/host.hpp"
#include "learner/remote/parcels.hpp"

namespace kernelcraft {

// What lies between these two marks is the command's own output. The reply follows the second.
inline constexpr std::string_view kOutputMark = "output";
inline constexpr std::string_view kReplyMark = "reply";

std::string mark_of(const std::string& token, std::string_view word);

// Has the host's copy of `course` serve `job`, and returns the reply. Anything short of a whole
// reply is a CourseError that says how far it came.
std::string visit(const Host& host, const fs::path& root, const Parcel& course, const Parcel& job);

}  // namespace kernelcraft
