# The CLI, for `kubesweep manifest`. It writes no file, so it runs with a read-only file system.
FROM node:24-alpine AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM node:24-alpine
COPY --from=build /source/dist/cli.js /source/dist/package.json /app/
COPY --from=build /source/dist/cli /app/cli
USER 1000:1000
ENTRYPOINT ["node", "/app/cli.js"]
CMD ["--help"]
