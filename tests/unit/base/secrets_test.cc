#include "base/secrets/secrets.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "base/text/strings.h"

namespace runlens {
namespace {

TEST(MaskSecrets, HidesTheValueAndKeepsItsName) {
  const std::pair<const char*, const char*> cases[] = {
      {"HF_TOKEN=abcdefgh1234 next", "HF_TOKEN=*** next"},
      {"AWS_SECRET_ACCESS_KEY = abcd/efgh+1234", "AWS_SECRET_ACCESS_KEY = ***"},
      {R"({"password": "two words", "user": "a"})", R"({"password": ***, "user": "a"})"},
      {R"(body="{\"api_key\":\"abcdefgh1234\"}")", R"(body="{\"api_key\":***}")"},
      {"ENCRYPTION_KEY=abcdefgh1234 DB_PASS=abcdefgh", "ENCRYPTION_KEY=*** DB_PASS=***"},
      {"Using API key: abcdefgh1234", "Using API key: ***"},
      {"+ wandb login abcdefgh1234", "+ wandb login ***"},
      {"vault gave hvs.aaaaaaaaaaaaaaaaaaaaaaaa", "vault gave ***"},
      {"+ wandb login --relogin abcdefgh1234", "+ wandb login --relogin ***"},
      {"Command '['hf', '--token', 'abc']' failed", "Command '['hf', '--token', ***]' failed"},
      {"Server=db;Password=a;b&c;Port=1", "Server=db;Password=***;Port=1"},
      {"Config(token=abcdefgh1234, lr=3)", "Config(token=***, lr=3)"},
      {"no secret: token=abcdefgh1234", "no secret: ***"},
      {"password: horsebattery user: a", "password: *** user: a"},
      {"password=abc", "password=***"},
      {"Password: abc123", "Password: ***"},
      {"train --api-key abc --lr 3", "train --api-key *** --lr 3"},
      {"postgres://app:p@ss@db:5432/x", "postgres://app:***@db:5432/x"},
      {"Authorization: Bearer abc.def-ghi", "Authorization: Bearer ***"},
      {"GET /a?sig=abcdefgh1234&b=1", "GET /a?sig=***&b=1"},
      {"using hf_aaaaaaaaaaaaaaaaaaaaaaaa.", "using ***."},
      {"-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY----- ok", "*** ok"},
  };
  for (const auto& [text, want] : cases) EXPECT_EQ(MaskSecrets(text), want);
}

TEST(MaskSecrets, LeavesWhatADiagnosisNeeds) {
  for (const char* text : {"max_tokens=4096",
                           "tokens: 123456789",
                           "sort_key=created_at",
                           "forward_pass=0.123456",
                           "tokenizer=bert-base-uncased",
                           "secret \"db-password\" not found",
                           "http://mirror:8080/a@b",
                           "task-0123456789-0123456789",
                           "Failed to load secret: permission denied",
                           "Invalid token: signature expired",
                           "Invalid password: authentication failed",
                           "ms/token: 12.345678",
                           "eos_token=<|endoftext|>",
                           "--pad-token '[PAD]'",
                           "password=None",
                           "KeyError: missing key: model.layers.0.attention",
                           "secret_name=hf-credentials-2026",
                           "TOKEN_FILE=/var/run/secrets/token",
                           "git clone ssh://git@host/a",
                           "mkdir -p checkpoints",
                           "commit 3f9a1c7be2d84056a1b9c3d7e5f20418",
                           "no such file /mnt/checkpoints/Llama3/experiments/finetune/run42/global/step1000/model"}) {
    EXPECT_EQ(MaskSecrets(text), text);
  }
}

TEST(MaskSecrets, KnowsTheShapesInWhichProgramsPrintThem) {
  const std::string secret = "Zq8Xv2LmN4pR7tYw9KcB3dFh";
  for (const std::string shape : {"--password '~'",
                                  "--hf-token \"~\"",
                                  "--secret-key ~",
                                  "SECRET_KEY_BASE=~",
                                  "API_KEY_PROD=~",
                                  "HF_TOKEN_2=~",
                                  "Namespace(wandb_key='~', lr=1)",
                                  "db_pass=~",
                                  "client-key-data: ~",
                                  R"("password" : "~")",
                                  "password => '~'",
                                  "token=b'~'",
                                  "password=SecretStr('~')",
                                  "('password', '~')",
                                  "<password>~</password>",
                                  "password=\"~",
                                  "  hf_token ........ ~",
                                  "| api_key | ~ |",
                                  R"({"name":"DB_PASSWORD","value":"~"})",
                                  R"({"auth":"~"})",
                                  "using token ~",
                                  "git clone https://~@host/a",
                                  "https://host/v1?key=~",
                                  "+ curl -s -u admin:~ https://host",
                                  "+ docker login -u a -p ~ host",
                                  "+ mysql -uroot -p~",
                                  "+ sshpass -p ~ ssh host",
                                  "+ aws configure set aws_secret_access_key ~",
                                  "login a password ~",
                                  "Authorization: ApiKey ~",
                                  "Set-Cookie: id=~; Path=/",
                                  "gsk_~",
                                  "nvapi-~",
                                  "xai-~",
                                  "wandb_v1_~",
                                  "dckr_pat_~",
                                  R"(msg="a\nhf_~")"}) {
    const std::string masked = MaskSecrets(fmt::format("{}{}{}", Before(shape, "~"), secret, After(shape, "~")));
    EXPECT_FALSE(Contains(masked, secret.substr(0, 4)) || Contains(masked, secret.substr(20))) << masked;
  }
}

TEST(MaskSecretsInLines, HidesAKeyWhereverTheLinesBeginAndEnd) {
  const std::string full = "MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgq8Xv2LmN4pR7tYw9";
  const std::vector<std::string> key = {"-----BEGIN PRIVATE KEY-----", full, full, "KcB3dFhZq8Xv2LmN4pR7",
                                        "-----END PRIVATE KEY-----"};
  for (const std::string logger : {"~", "[rank0]: ~", R"({"level": "info", "msg": "~"})", R"(  "~\n")"}) {
    for (std::size_t first = 0; first < 4; ++first) {
      // The short line alone tells nothing of itself.
      for (std::size_t last = first == 3 ? 4 : first; last < key.size(); ++last) {
        std::vector<std::string> lines;
        for (std::size_t i = first; i <= last; ++i)
          lines.push_back(fmt::format("{}{}{}", Before(logger, "~"), key[i], After(logger, "~")));
        lines.emplace_back("RuntimeError: the key was refused");
        MaskSecretsInLines(lines);
        EXPECT_FALSE(Contains(Join(lines, "\n"), "q8Xv")) << Join(lines, "\n");
        EXPECT_EQ(lines.back(), "RuntimeError: the key was refused");
      }
    }
  }
}

}  // namespace
}  // namespace runlens
