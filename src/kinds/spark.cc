#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

ObjectSchema SparkApplicationSchema() {
  const auto state = Fields<OwnerDraft>(Read<&Owner::phase>("state"), Read<&Owner::message>("errorMessage"));
  return OwnerSchema<FinishRoles>(
      Fields<OwnerDraft>(Read<&Owner::suspended>("suspend")),
      Fields<OwnerDraft>(Nest("applicationState", state), Read<&Owner::completed_at>("terminationTime")));
}

Ending EndingOfSparkApplication(const Owner& app) {
  if (app.phase == "COMPLETED") return {Run::Outcome::kSucceeded};
  return app.phase == "FAILED" ? Ending{Run::Outcome::kFailed} : Ending{};
}

// Neither is final: its restartPolicy can have it submitted again.
std::optional<OwnTrouble> AttemptFailed(const Owner& app, const Run& /*run*/, Time /*now*/) {
  if (app.phase == "FAILING")
    return OwnTrouble{.cause = Cause::kApplicationError, .reason = "its driver failed", .message = app.message};
  if (app.phase != "SUBMISSION_FAILED") return std::nullopt;
  return OwnTrouble{.cause = Cause::kStartFailed, .reason = "spark-submit failed", .message = app.message};
}

}  // namespace

std::vector<RunKind> SparkKinds() {
  return {{.group = "sparkoperator.k8s.io",
           .name = "SparkApplication",
           .short_name = "sparkapp",
           .plural = "sparkapplications",
           .versions = {"v1beta2"},
           .schema = SparkApplicationSchema,
           .wants = Wants::kItsChildren,
           .ending = EndingOfSparkApplication,
           .trouble = AttemptFailed,
           .needs_phase = true}};
}

}  // namespace runlens
