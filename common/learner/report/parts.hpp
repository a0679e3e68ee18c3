#pragma once

// The parts of the page. Each is empty where there is nothing to show.

#include <string>
#include <vector>

#include "base/html.hpp"
#include "learner/report/work.hpp"

namespace kernelcraft::page {

// overview.cpp
Html overview(const std::vector<ExerciseWork>& works);

// attempts_chart.cpp, attempts_table.cpp
Html attempts_chart(const ExerciseWork& work);
Html attempts_table(const History& history);

// roofline.cpp
Html roofline(const ExerciseWork& work);

// listing.cpp
Html listing(const ExerciseWork& work);

// lane_pictures.cpp
Html lane_pictures(const Observation& observation);

// wrong_picture.cpp
Html wrong_picture(const WrongMap& map);

}  // namespace kernelcraft::page
