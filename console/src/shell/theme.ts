// Light or dark: the system's choice, unless the user has picked the other.
const KEY = "rung.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (prefersDark.matches ? "dark" : "light");

function apply(): void {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? systemTheme();
}

export function toggleTheme(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (theme === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, theme);
  apply();
}

prefersDark.addEventListener("change", apply);
apply();
