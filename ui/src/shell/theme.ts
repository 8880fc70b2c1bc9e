import { useSyncExternalStore } from "react";

type Theme = "light" | "dark";

const key = "runnel.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();

const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");
const currentTheme = () => (localStorage.getItem(key) as Theme | null) ?? systemTheme();

function apply() {
  document.documentElement.dataset.theme = currentTheme();
  for (const listener of listeners) listener();
}

export function startTheme() {
  apply();
  prefersDark.addEventListener("change", apply);
}

/** toggleTheme switches themes. Going back to the system's theme means following the system again. */
export function toggleTheme() {
  const next = currentTheme() === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(key);
  else localStorage.setItem(key, next);
  apply();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useTheme = () => useSyncExternalStore(subscribe, currentTheme);
