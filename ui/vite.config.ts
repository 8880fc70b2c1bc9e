import { defineConfig } from "vite";

// `npm run dev` expects `runnel demo` or `runnel serve` at its default address.
const server = { target: "http://127.0.0.1:6543", changeOrigin: false };

export default defineConfig({
  server: { proxy: { "/api": server, "/q/": server } },
  build: {
    target: ["chrome125", "firefox128", "safari18"],
    // The server's content security policy allows no inline code.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    cssCodeSplit: false,
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      // Libraries mark their files with "use client", which means nothing without a server that renders.
      checks: { moduleLevelDirective: false },
      // Libraries change less often than views, so browsers and git keep them apart.
      output: { codeSplitting: { groups: [{ name: "libraries", test: /node_modules/, tags: ["$initial"] }] } },
    },
  },
});
