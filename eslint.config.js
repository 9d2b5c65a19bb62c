import js from "@eslint/js";

const unlinkable = "consist.output.explorer.modules links only named imports, and `export` before one declaration.";

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc does this, and knows the browser's names
      eqeqeq: "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Text stays text." })),
      ],
      "no-restricted-syntax": [
        "error",
        ...[
          "ImportDefaultSpecifier",
          "ImportNamespaceSpecifier",
          "ImportExpression",
          "ExportDefaultDeclaration",
          "ExportAllDeclaration",
          "ExportSpecifier",
        ].map((selector) => ({ selector, message: unlinkable })),
      ],
    },
  },
];
