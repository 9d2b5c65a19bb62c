import js from "@eslint/js";

const unlinkable = "consist.output.explorer.modules links only named imports, and `export` before one declaration.";

/** Every named function, method and class has a JSDoc comment that opens with a whole sentence. */
const described = {
  create({ report, sourceCode }) {
    const check = (node) => {
      const comment = sourceCode.getCommentsBefore(node.parent.type === "ExportNamedDeclaration" ? node.parent : node);
      const description = comment.at(-1)?.value.split("@")[0].replace(/[*\s]+/g, " ");
      if (!/^ [A-Z].*\. $/.test(description ?? "")) report({ node, message: "Say in a sentence what this does." });
    };
    return {
      "FunctionDeclaration, ClassDeclaration, MethodDefinition, Property[method=true]": check,
      "VariableDeclarator > ArrowFunctionExpression": (node) => check(node.parent.parent),
    };
  },
};

export default [
  js.configs.recommended,
  {
    plugins: { consist: { rules: { described } } },
    rules: {
      "consist/described": "error",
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
