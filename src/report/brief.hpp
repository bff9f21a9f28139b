#pragma once

#include "model/report.hpp"

namespace gpudoctor::report {

/// The report without the failed calls that healthy programs make all the time.
Report without_routine_failures(Report report);

}  // namespace gpudoctor::report
