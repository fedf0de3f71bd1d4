export const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** "BanMember" reads as "Ban member". */
export const spaced = (name: string): string =>
  name.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
