#pragma once

#include <cstdint>

#include "history/store/database.h"

namespace runlens {

// The first that says which cluster it is of, and which namespace had a name.
inline constexpr std::int64_t kVersionWithOwners = 2;
inline constexpr std::int64_t kVersionWithLabels = 4;

// The version of the database, or kInvalid if it is newer than this release knows.
Result<std::int64_t> CheckVersion(Database& database);
// Makes the tables, or brings them up to date in one transaction. A newer database is refused untouched.
Result<void> Migrate(Database& database);

}  // namespace runlens
