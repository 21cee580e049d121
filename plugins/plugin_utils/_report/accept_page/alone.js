// The vendor gets this page without the site's other reports.
document.querySelector(".pages").hidden = !/\/acceptance\/[^/]+\/acceptance\.html$/.test(location.pathname);
