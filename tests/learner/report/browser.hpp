#pragma once

// Headless Chromium, driven by its DevTools protocol over a socket pair. It opens no port.

#include <string>

#include <nlohmann/json.hpp>

#include "helpers.hpp"

namespace kernelcraft {

class Browser {
 public:
  // Skips the test where Chromium is not installed.
  Browser();
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  nlohmann::json call(const std::string& method, const nlohmann::json& parameters);

  // Returns once the page has loaded.
  void open(const std::string& html);
  void visit(const std::string& address);

  // Waits for a promise.
  nlohmann::json value_of(const std::string& script);
  void press(const std::string& key, int key_code);

  int requests() const { return requests_; }  // of the page, itself included

 private:
  nlohmann::json receive();

  TempDir folder_;
  int process_ = 0;
  int socket_ = -1;
  std::string unread_;
  std::string session_;
  int calls_ = 0;
  int requests_ = 0;
  bool has_loaded_ = false;
};

}  // namespace kernelcraft
