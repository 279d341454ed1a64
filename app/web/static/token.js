// The token lasts as long as the browser tab, and never enters the URL. Both pages use it.

const KEY = "tilewright-token";

export const keepToken = (token) => sessionStorage.setItem(KEY, token);
export const keptToken = () => sessionStorage.getItem(KEY);
