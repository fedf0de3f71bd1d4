// Light or dark: the system's choice, unless the user has picked the other.
import { deviceStorage } from "../storage";

const KEY = "rung.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (prefersDark.matches ? "dark" : "light");

function apply(): void {
  document.documentElement.dataset.theme = deviceStorage.getItem(KEY) ?? systemTheme();
}

export function toggleTheme(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (theme === systemTheme()) deviceStorage.removeItem(KEY);
  else deviceStorage.setItem(KEY, theme);
  apply();
}

prefersDark.addEventListener("change", apply);
apply();
