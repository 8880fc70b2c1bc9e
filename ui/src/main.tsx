import "./styles/theme.css";
import "./styles/base.css";
import "./styles/components.css";
import "./shell/shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { createBrowserRouter } from "react-router";
import { RouterProvider } from "react-router/dom";
import { queries } from "./api/client";
import { routes } from "./routes";
import { followLoginLink } from "./shell/logIn";
import { SessionGate } from "./shell/SessionGate";
import { startTheme } from "./shell/theme";

function render() {
  const root = document.getElementById("root");
  if (!root) throw new Error("index.html has no root element");
  createRoot(root).render(
    <QueryClientProvider client={queries}>
      <SessionGate>
        <RouterProvider router={createBrowserRouter(routes)} />
      </SessionGate>
    </QueryClientProvider>,
  );
}

startTheme();
addEventListener("hashchange", () => void followLoginLink());
void followLoginLink().then(render);
