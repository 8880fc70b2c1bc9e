import { defineConfig } from "@playwright/test";
import which from "which";

export default defineConfig({
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    viewport: { width: 1360, height: 860 },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.RUNNEL_TEST_CHROMIUM ?? which.sync("chromium"), args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    { name: "tests", testMatch: "*.test.ts", testIgnore: "designer*" },
    { name: "designer", testMatch: "designer*.test.ts" },
    { name: "measure", testMatch: "measure*.ts", timeout: 900_000 },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
});
